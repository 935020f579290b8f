rule compare:
    input:
        plan.dataset_files,
    output:
        "{analysis}/result.nc",
    log:
        "logs/compare/{analysis}.log",
    wildcard_constraints:
        analysis=plan.using("compare"),
    conda:
        ENV
    threads: 8
    resources:
        mem_mb=memory(30),
        runtime=minutes(1),
    params:
        settings=plan.settings,
        seed=plan.seed,
        code=fingerprint("compare"),
    script:
        "../../scripts/compare.py"
