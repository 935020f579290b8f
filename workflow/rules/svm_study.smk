# Replicates run in batches. Each has its own seed, so adding some leaves the others as they are.


rule svm_replicates:
    input:
        plan.dataset_files,
    output:
        "{analysis}/work/replicates-{start}.nc",
    log:
        "logs/svm_replicates/{analysis}/{start}.log",
    wildcard_constraints:
        analysis=plan.using("svm_study"),
        start=r"\d+",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(20, base=2000),
        runtime=minutes(0.5),
    params:
        source=lambda wildcards: plan.datasets[plan.dataset_of(wildcards)],
        settings=plan.replicate_settings,
        replicates=plan.batch,
        seed=plan.seed,
        code=fingerprint("svm_replicates"),
    script:
        "../../scripts/svm_replicates.py"


rule svm_study:
    input:
        batches=plan.batch_files,
        parts=plan.dataset_files,
        truth=plan.truth_files("bold"),
    output:
        "{analysis}/result.nc",
    log:
        "logs/svm_study/{analysis}.log",
    wildcard_constraints:
        analysis=plan.using("svm_study"),
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(),
        runtime=minutes(),
    params:
        settings=plan.settings,
        code=fingerprint("svm_study"),
    script:
        "../../scripts/svm_study.py"
