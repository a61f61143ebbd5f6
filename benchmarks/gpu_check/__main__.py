import sys

from benchmarks.gpu_check.report import main

sys.exit(main(sys.argv[1:]))
