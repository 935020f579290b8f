# Real and simulated data become the same dataset files, one job per part.


rule read:
    input:
        lambda wildcards: plan.part(wildcards).files,
    output:
        "datasets/{dataset}/raw/{part}.nc",
    log:
        "logs/read/{dataset}/{part}.log",
    wildcard_constraints:
        dataset=plan.sourced(simulated=False),
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(20),
        runtime=minutes(),
    params:
        spec=lambda wildcards: plan.part(wildcards).spec,
        stamps=plan.stamps,
        code=fingerprint("read"),
    script:
        "../../scripts/read.py"


rule simulate:
    output:
        dataset="datasets/{dataset}/raw/{part}.nc",
        truth="datasets/{dataset}/truth/{part}.nc",
    log:
        "logs/simulate/{dataset}/{part}.log",
    wildcard_constraints:
        dataset=plan.sourced(simulated=True),
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(base=2000),
        runtime=minutes(),
    params:
        spec=lambda wildcards: plan.part(wildcards).spec,
        seed=plan.dataset_seed,
        code=lambda wildcards: fingerprint("simulate", plan.simulator(wildcards)),
    script:
        "../../scripts/simulate.py"


rule preprocess:
    input:
        "datasets/{dataset}/raw/{part}.nc",
    output:
        "datasets/{dataset}/{part}.nc",
    log:
        "logs/preprocess/{dataset}/{part}.log",
    wildcard_constraints:
        dataset=r"[^/]+",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(),
        runtime=minutes(),
    params:
        settings=plan.preprocessing,
        code=fingerprint("preprocess"),
    script:
        "../../scripts/preprocess.py"


rule quality:
    input:
        lambda wildcards: plan.part_files(wildcards.dataset),
    output:
        quality="datasets/{dataset}/quality.csv",
        exclusions="datasets/{dataset}/exclusions.csv",
    log:
        "logs/quality/{dataset}.log",
    wildcard_constraints:
        dataset=r"[^/]+",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(0),
        runtime=minutes(0),
    params:
        code=fingerprint("quality"),
    script:
        "../../scripts/quality.py"
