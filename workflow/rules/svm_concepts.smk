rule svm_concepts:
    output:
        "{analysis}/result.nc",
    log:
        "logs/svm_concepts/{analysis}.log",
    wildcard_constraints:
        analysis=plan.using("svm_concepts"),
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(),
        runtime=minutes(),
    params:
        seed=plan.seed,
        code=fingerprint("svm_concepts"),
    script:
        "../../scripts/svm_concepts.py"
