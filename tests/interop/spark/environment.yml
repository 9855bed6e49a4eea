# Spark 4.1 runs on no later Java. The Makefile installs it under .deps/.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openjdk=21
