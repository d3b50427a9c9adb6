if __package__:
    from .tpu_support.contrib import hooks
else:
    from tpu_support.contrib import hooks

MODULES = [hooks]
