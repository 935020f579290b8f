rule prior_study:
    input:
        plan.dataset_files,
    output:
        "{analysis}/result.nc",
    log:
        "logs/prior_study/{analysis}.log",
    wildcard_constraints:
        analysis=plan.using("prior_study"),
    conda:
        ENV
    threads: 4
    resources:
        mem_mb=memory(base=2000),
        runtime=minutes(base=120),
    params:
        settings=plan.settings,
        seed=plan.seed,
        code=fingerprint("prior_study"),
    script:
        "../../scripts/prior_study.py"
