"""What each kind of step does: `run(task, stage, threads)` writes its files under `stage`.

Each has a module of its own, so that a step is rerun only for changes in the code that it uses.
"""
