# Replicates run in batches. Each has its own seed, so adding some leaves the others as they are.


def change_batches(wildcards):
    settings = plan.settings(wildcards)
    size = 250  # data sets per job, which take about 20 s
    if settings["table"] == "size":
        size = size // len(settings["noises"]) if settings["noises"] else 20
    replicates = range(settings["replicates"])
    return {str(start): list(replicates[start : start + size]) for start in replicates[::size]}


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
        settings=lambda wildcards: plan.settings(wildcards) | {"replicates": None},
        replicates=lambda wildcards: change_batches(wildcards)[wildcards.start],
        seed=plan.seed,
        code=fingerprint("change_replicates"),
    script:
        "../../scripts/change_replicates.py"


rule change_study:
    input:
        lambda wildcards: [
            f"{wildcards.analysis}/work/replicates-{start}.nc"
            for start in change_batches(wildcards)
        ],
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
