rule classify:
    input:
        plan.dataset_files,
    output:
        "{analysis}/result.nc",
    log:
        "logs/classify/{analysis}.log",
    wildcard_constraints:
        analysis=plan.using("classify"),
    conda:
        ENV
    threads: 5
    resources:
        mem_mb=memory(60),
        runtime=minutes(1, base=30),
    params:
        settings=plan.settings,
        seed=plan.seed,
        code=fingerprint("classify"),
    script:
        "../../scripts/classify.py"
