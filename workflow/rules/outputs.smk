# Tables, figures and the report, made for every method from its result.nc alone.


rule tables:
    input:
        "{analysis}/result.nc",
    output:
        "{analysis}/summary.json",
    log:
        "logs/tables/{analysis}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(),
        runtime=minutes(),
    params:
        settings=plan.settings,
        seed=plan.seed,
        code=fingerprint("tables"),
    script:
        "../../scripts/tables.py"


rule figures:
    input:
        "{analysis}/result.nc",
    output:
        "{analysis}/figures/captions.json",
    log:
        "logs/figures/{analysis}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(4),
        runtime=minutes(),
    params:
        module=plan.plotter,
        note=plan.figure_note,
        code=lambda wildcards: fingerprint("figures", plan.plotter(wildcards)),
    script:
        "../../scripts/figures.py"


rule figure_exhibit:
    input:
        lambda wildcards: f"{plan.exhibit(wildcards)[0]}/figures/captions.json",
    output:
        multiext("exhibits/{exhibit}", ".pdf", ".png"),
    log:
        "logs/exhibit/{exhibit}.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(),
        runtime=minutes(),
    params:
        source=lambda wildcards: plan.exhibit(wildcards)[1],
        code=fingerprint("exhibit"),
    script:
        "../../scripts/exhibit.py"


use rule figure_exhibit as table_exhibit with:
    input:
        lambda wildcards: f"{plan.exhibit(wildcards)[0]}/summary.json",
    output:
        multiext("exhibits/{exhibit}", ".csv", ".tex"),


rule text_exhibit:
    input:
        summaries=expand("{analysis}/summary.json", analysis=plan.analyses),
        template=lambda wildcards: plan.exhibits[wildcards.exhibit]["template"],
    output:
        "exhibits/{exhibit}",
    log:
        "logs/exhibit/{exhibit}.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(),
        runtime=minutes(),
    params:
        analyses=lambda wildcards: list(plan.study.analyses),
        code=fingerprint("document"),
    script:
        "../../scripts/document.py"


rule report:
    input:
        summaries=expand("{analysis}/summary.json", analysis=plan.analyses),
        quality=expand("datasets/{dataset}/quality.csv", dataset=plan.measured()),
        captions=expand("{analysis}/figures/captions.json", analysis=plan.analyses),
    output:
        html=report("report.html", caption="../report/report.rst"),
        study="study.json",
    log:
        "logs/report.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(),
        runtime=minutes(),
    params:
        study=lambda wildcards: plan.study.as_dict(),
        code=fingerprint("report"),
    script:
        "../../scripts/report.py"
