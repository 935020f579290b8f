# boldwarp: `snakemake --cores all [--configfile study.yaml]`.
#
# The study's output folder is the working directory, so every path in the rules is relative to it:
#
#     datasets/<dataset>/raw/<part>.nc    as read or simulated
#     datasets/<dataset>/<part>.nc        preprocessed
#     <analysis>/result.nc                all of an analysis's numbers; intermediate files in work/
#     <analysis>/summary.json             with tables and maps beside it, and figures in figures/
#     exhibits/<name>.*                   figures and tables under a paper's names
#     report.html, logs/


include: "workflow/rules/common.smk"


rule all:
    input:
        plan.targets(),
    localrule: True


include: "workflow/rules/data.smk"
include: "workflow/rules/outputs.smk"


for method in plan.methods:

    include: f"workflow/rules/{method}.smk"
