rule fpca:
    input:
        plan.dataset_files,
    output:
        "{analysis}/result.nc",
    log:
        "logs/fpca/{analysis}.log",
    wildcard_constraints:
        analysis=plan.using("fpca"),
    conda:
        ENV
    threads: 8
    resources:
        mem_mb=memory(30, base=3000),
        runtime=minutes(1),
    params:
        settings=plan.settings,
        seed=plan.seed,
        code=fingerprint("fpca"),
    script:
        "../../scripts/fpca.py"
