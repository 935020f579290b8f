rule outlier_study:
    output:
        "{analysis}/result.nc",
    log:
        "logs/outlier_study/{analysis}.log",
    wildcard_constraints:
        analysis=plan.using("outlier_study"),
    conda:
        ENV
    threads: 8
    resources:
        mem_mb=memory(base=2000),
        runtime=minutes(base=30),
    params:
        settings=plan.settings,
        seed=plan.seed,
        code=fingerprint("outlier_study"),
    script:
        "../../scripts/outlier_study.py"
