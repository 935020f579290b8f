# One body serves every rule. The plan gives each its name, its jobs and what they cost.


for rule_name, planned in this_run.plan.rules.items():

    rule:
        name:
            rule_name
        input:
            of_job(planned.jobs, this_run.inputs),
        output:
            report(planned.output, "../report/report.rst")
            if rule_name == "report"
            else planned.output,
        log:
            f"logs/{rule_name}/{{name}}.log",
        wildcard_constraints:
            name=any_of(planned.jobs),
        localrule: rule_name in LOCAL_RULES
        conda:
            str(PIPELINE / "envs" / "boldwarp.yaml")
        threads: planned.cost.threads
        resources:
            mem_mb=per_attempt(planned.jobs, Job.memory),
            runtime=per_attempt(planned.jobs, Job.minutes),
        run:
            do(rule, wildcards.name, threads, conda_env, conda_base_path)


# Which maps and tables a step writes depends on the data, so this lets any of them be a target.
rule file:
    input:
        lambda wildcards: this_run.inputs_of_file(wildcards.path),
    output:
        update("{path}"),
    log:
        "_records/targets/{path}.log",
    wildcard_constraints:
        path=this_run.undeclared_files(),
    localrule: True
    run:
        this_run.confirm(wildcards.path)
