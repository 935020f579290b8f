# One body serves every rule. The plan gives each its name, its jobs and what they cost.


def of_job(jobs, look_up):
    return lambda wildcards: look_up(jobs[wildcards.name])


def per_attempt(jobs, amount):
    return lambda wildcards, attempt: amount(jobs[wildcards.name], attempt)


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
            job = this_run.plan.rules[rule].jobs[wildcards.name]
            if conda_env:  # another Python, which cannot be forked from this one
                with this_run.handed_over(job, threads) as arguments:
                    shell("python {arguments:q}")
            else:
                this_run.do(job, threads)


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
