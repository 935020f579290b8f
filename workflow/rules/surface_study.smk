rule surface_study:
    output:
        "{analysis}/result.nc",
    log:
        "logs/surface_study/{analysis}.log",
    wildcard_constraints:
        analysis=plan.using("surface_study"),
    conda:
        ENV
    threads: 8
    resources:
        mem_mb=memory(base=2000),
        runtime=minutes(base=30),
    params:
        settings=plan.settings,
        seed=plan.seed,
        code=fingerprint("surface_study"),
    script:
        "../../scripts/surface_study.py"
