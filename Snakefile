# boldwarp: `snakemake --cores all [--configfile study.yaml]`.
#
# The study's output folder is the working directory. boldwarp.study.plan lays out the steps:
#
#     read, simulate    datasets/<dataset>/raw/<part>.nc
#     preprocess        datasets/<dataset>/<part>.nc
#     <method>          <analysis>/work/numbers.nc, after any chains, replicates or parts
#     tables            <analysis>/result.nc and summary.json, with tables and maps beside them
#     figures           <analysis>/figures/
#     *_exhibit         exhibits/
#     report            report.html


include: "workflow/rules/common.smk"


rule all:
    input:
        [job.output for job in this_run.plan.jobs],
    localrule: True


include: "workflow/rules/steps.smk"
