# The plainest exposure, with no settings.
