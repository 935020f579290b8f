# Each chain runs until it has its share of the effective sample size. The last job compares the
# chains, and lengthens them if they disagree.


rule bayes_chain:
    input:
        parts=plan.dataset_files,
        edges=plan.setting_files,
    output:
        "{analysis}/work/chain-{chain}.npz",
    log:
        "logs/bayes/{analysis}/chain-{chain}.log",
    wildcard_constraints:
        analysis=plan.using("bayes"),
        chain=r"\d+",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(base=2000),
        runtime=minutes(base=120),
    params:
        settings=plan.settings,
        seed=plan.seed,
        code=fingerprint("bayes_chain"),
    script:
        "../../scripts/bayes_chain.py"


rule bayes:
    input:
        parts=plan.dataset_files,
        edges=plan.setting_files,
        chains=lambda wildcards: expand(
            "{{analysis}}/work/chain-{chain}.npz",
            chain=range(1, plan.settings(wildcards)["chains"] + 1),
        ),
    output:
        result="{analysis}/result.nc",
        posterior="{analysis}/posterior.nc",
    log:
        "logs/bayes/{analysis}/together.log",
    wildcard_constraints:
        analysis=plan.using("bayes"),
    conda:
        ENV
    threads: 4
    resources:
        mem_mb=memory(4, base=2000),
        runtime=minutes(base=120),
    params:
        settings=plan.settings,
        seed=plan.seed,
        code=fingerprint("bayes"),
    script:
        "../../scripts/bayes.py"
