rule graph_study:
    output:
        "{analysis}/result.nc",
    log:
        "logs/graph_study/{analysis}.log",
    wildcard_constraints:
        analysis=plan.using("graph_study"),
    conda:
        ENV
    threads: 8
    resources:
        mem_mb=memory(base=2000),
        runtime=minutes(base=30),
    params:
        settings=plan.settings,
        seed=plan.seed,
        code=fingerprint("graph_study"),
    script:
        "../../scripts/graph_study.py"
