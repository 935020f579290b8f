# Each part is tested by its own job, so a new subject reruns only its own and the gathering.


rule change_tests:
    input:
        lambda wildcards: f"datasets/{plan.dataset_of(wildcards)}/{wildcards.part}.nc",
    output:
        "{analysis}/work/tests/{part}.nc",
    log:
        "logs/change_tests/{analysis}/{part}.log",
    wildcard_constraints:
        analysis=plan.using("changepoints"),
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(14),
        runtime=minutes(0.1),
    params:
        settings=plan.settings,
        seed=plan.seed,
        code=fingerprint("change_tests"),
    script:
        "../../scripts/change_tests.py"


rule changepoints:
    input:
        parts=lambda wildcards: [
            f"{wildcards.analysis}/work/tests/{part}.nc"
            for part in plan.parts(plan.dataset_of(wildcards))
        ],
        truth=plan.truth_files("resting"),
    output:
        result="{analysis}/result.nc",
        samples=directory("{analysis}/samples"),
    log:
        "logs/changepoints/{analysis}.log",
    wildcard_constraints:
        analysis=plan.using("changepoints"),
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(4),
        runtime=minutes(),
    params:
        code=fingerprint("changepoints"),
    script:
        "../../scripts/changepoints.py"
