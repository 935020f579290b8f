# Replicates run in batches. Each has its own seed, so adding some leaves the others as they are.

SVM_BATCH = 5


def svm_batches(wildcards):
    starts = range(0, plan.settings(wildcards)["replicates"], SVM_BATCH)
    return [f"{wildcards.analysis}/work/replicates-{start}.nc" for start in starts]


def svm_batch_members(wildcards):
    start = int(wildcards.start)
    return list(range(start, min(start + SVM_BATCH, plan.settings(wildcards)["replicates"])))


def svm_batch_settings(wildcards):
    idle = ("replicates", "show_regions")
    return {key: value for key, value in plan.settings(wildcards).items() if key not in idle}


def svm_truth(wildcards):
    dataset = plan.dataset_of(wildcards)
    model = (plan.datasets[dataset]["simulate"] or {}).get("model")
    return [f"datasets/{dataset}/truth/all.nc"] if model == "bold" else []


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
        settings=svm_batch_settings,
        replicates=svm_batch_members,
        seed=plan.seed,
        code=fingerprint("svm_replicates"),
    script:
        "../../scripts/svm_replicates.py"


rule svm_study:
    input:
        batches=svm_batches,
        parts=plan.dataset_files,
        truth=svm_truth,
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
