"""The studies. Each has ``Settings`` and ``run``, and a file in conf/experiment. Installed as ``simfw_experiments``."""
