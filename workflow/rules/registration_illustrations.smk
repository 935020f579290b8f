rule registration_illustrations:
    output:
        "{analysis}/result.nc",
    log:
        "logs/registration_illustrations/{analysis}.log",
    wildcard_constraints:
        analysis=plan.using("registration_illustrations"),
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(),
        runtime=minutes(),
    params:
        settings=plan.settings,
        seed=plan.seed,
        code=fingerprint("registration_illustrations"),
    script:
        "../../scripts/registration_illustrations.py"
