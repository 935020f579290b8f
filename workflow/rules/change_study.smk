# Replicates run in batches. Each has its own seed, so adding some leaves the others as they are.


rule change_replicates:
    output:
        "{analysis}/work/replicates-{start}.nc",
    log:
        "logs/change_replicates/{analysis}/{start}.log",
    wildcard_constraints:
        analysis=plan.using("change_study"),
        start=r"\d+",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(),
        runtime=minutes(),
    params:
        settings=plan.replicate_settings,
        replicates=plan.batch,
        seed=plan.seed,
        code=fingerprint("change_replicates"),
    script:
        "../../scripts/change_replicates.py"


rule change_study:
    input:
        plan.batch_files,
    output:
        "{analysis}/result.nc",
    log:
        "logs/change_study/{analysis}.log",
    wildcard_constraints:
        analysis=plan.using("change_study"),
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(),
        runtime=minutes(),
    params:
        settings=plan.settings,
        code=fingerprint("change_study"),
    script:
        "../../scripts/change_study.py"
