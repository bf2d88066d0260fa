kind: slurm
jobs: 4
cores: 1  # of each job, which runs that many realizations at a time
memory_gb: null  # of each job; null is half as much again as the estimate
minutes: 60  # when all jobs have ended and work is left, new ones are submitted
partition: null
account: null
interface: null  # on which the nodes reach this machine, such as ib0; null is loopback
directives: []  # more options for sbatch, such as --qos=short
setup: []  # shell commands that each job runs first
