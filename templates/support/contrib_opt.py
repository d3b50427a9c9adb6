"""Optimizers of tf.contrib.opt, with its update rules and slot names."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import tensorflow.compat.v1 as tf

from .internals import by_checkpoint_name


class DecoupledWeightDecayExtension:
    """A mixin that subtracts `weight_decay * variable` before each update.

    List it before the optimizer among a class's bases.
    """

    def __init__(self, weight_decay: Any, *args: Any, **kwargs: Any) -> None:
        self._weight_decay = weight_decay
        self._decayed: set[int] = set()
        super().__init__(*args, **kwargs)

    @property
    def _base(self) -> Any:
        return super()

    def minimize(
        self, loss: Any, *args: Any, decay_var_list: Iterable[Any] | None = None, **kwargs: Any
    ) -> Any:
        """Ignores `decay_var_list`, as TensorFlow 1.15 did. Pass it to `apply_gradients`."""
        return self._base.minimize(loss, *args, **kwargs)

    def apply_gradients(
        self,
        grads_and_vars: Any,
        global_step: Any = None,
        name: str | None = None,
        decay_var_list: Iterable[Any] | None = None,
    ) -> Any:
        self._decayed = {id(variable) for variable in decay_var_list or ()}
        return self._base.apply_gradients(grads_and_vars, global_step=global_step, name=name)

    def _after_decay(self, grad: Any, var: Any, indices: Any = None) -> Any:
        """A context in which ops wait until `var`, or its rows at `indices`, has decayed."""
        if self._decayed and id(var) not in self._decayed:
            return tf.control_dependencies([])
        rate = self._weight_decay() if callable(self._weight_decay) else self._weight_decay
        # TensorFlow 1.15 let the decay race with the forward pass. Here it waits for the gradient.
        with tf.control_dependencies([grad]):
            if indices is None:
                decay = tf.assign_sub(var, rate * var)
            else:
                decay = tf.scatter_sub(var, indices, rate * tf.gather(var, indices))
        return tf.control_dependencies([decay])

    def _apply_dense(self, grad: Any, var: Any) -> Any:
        with self._after_decay(grad, var):
            return self._base._apply_dense(grad, var)

    def _resource_apply_dense(self, grad: Any, var: Any) -> Any:
        with self._after_decay(grad, var):
            return self._base._resource_apply_dense(grad, var)

    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        with self._after_decay(grad.values, var, grad.indices):
            return self._base._apply_sparse(grad, var)

    def _resource_apply_sparse(self, grad: Any, var: Any, indices: Any) -> Any:
        with self._after_decay(grad, var, indices):
            return self._base._resource_apply_sparse(grad, var, indices)


def extend_with_decoupled_weight_decay(base_optimizer: Any) -> type:
    bases = (DecoupledWeightDecayExtension, base_optimizer)
    return type("OptimizerWithDecoupledWeightDecay", bases, {})


class MomentumWOptimizer(DecoupledWeightDecayExtension, tf.train.MomentumOptimizer):
    def __init__(
        self,
        weight_decay: Any,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "MomentumW",
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(weight_decay, learning_rate, momentum, use_locking, name, use_nesterov)


class AdamWOptimizer(DecoupledWeightDecayExtension, tf.train.AdamOptimizer):
    def __init__(
        self,
        weight_decay: Any,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "AdamW",
    ) -> None:
        super().__init__(weight_decay, learning_rate, beta1, beta2, epsilon, use_locking, name)


class LARSOptimizer(tf.train.MomentumOptimizer):
    """Momentum with layer-wise adaptive rates (You, Gitman and Ginsburg, 2017).

    Sparse gradients, and variables whose names contain a word of `skip_list`, get plain momentum.
    """

    def __init__(
        self,
        learning_rate: Any,
        momentum: Any = 0.9,
        weight_decay: Any = 0.0001,
        eeta: Any = 0.001,
        epsilon: Any = 0.0,
        name: str = "LARSOptimizer",
        skip_list: Sequence[str] | None = None,
        use_nesterov: bool = False,
    ) -> None:
        if momentum < 0.0 or weight_decay < 0.0:
            raise ValueError("momentum and weight_decay must not be negative")
        super().__init__(learning_rate, momentum, name=name, use_nesterov=use_nesterov)
        self._weight_decay = weight_decay
        self._eeta = eeta
        self._epsilon = epsilon
        self._skip_list = skip_list

    def compute_lr(self, grad: Any, var: Any) -> tuple[Any, Any]:
        """The variable's own learning rate, and its gradient with weight decay."""
        if any(word in var.name for word in self._skip_list or ()):
            return self._learning_rate_tensor, grad
        size, slope = tf.norm(var), tf.norm(grad)
        trust = self._eeta * size / (slope + self._weight_decay * size + self._epsilon)
        trust = tf.where((size > 0) & (slope > 0), trust, tf.ones_like(trust))
        return self._learning_rate_tensor * trust, grad + self._weight_decay * var

    def _apply_dense(self, grad: Any, var: Any) -> Any:
        rate, grad = self.compute_lr(grad, var)
        step = grad * rate
        slot = self.get_slot(var, "momentum")
        velocity = tf.assign(slot, slot * self._momentum + step)
        return tf.assign_sub(
            var, step + velocity * self._momentum if self._use_nesterov else velocity
        )

    def _resource_apply_dense(self, grad: Any, var: Any) -> Any:
        return self._apply_dense(grad, var)


class _AdamVariant(tf.train.AdamOptimizer):
    """An Adam optimizer whose sparse update serves both reference and resource variables."""

    def _settings(self, var: Any) -> list[Any]:
        """The bias-corrected learning rate, beta1, beta2 and epsilon."""
        powers = self._get_beta_accumulators()
        values = (*powers, self._lr_t, self._beta1_t, self._beta2_t, self._epsilon_t)
        power1, power2, rate, *rest = (tf.cast(each, var.dtype.base_dtype) for each in values)
        return [rate * tf.sqrt(1 - power2) / (1 - power1), *rest]

    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        return self._resource_apply_sparse(grad.values, var, grad.indices)


class LazyAdamOptimizer(_AdamVariant):
    """Adam that leaves alone the rows which a sparse gradient does not touch."""

    def _resource_apply_sparse(self, grad: Any, var: Any, indices: Any) -> Any:
        rate, beta1, beta2, epsilon = self._settings(var)
        m, v = self.get_slot(var, "m"), self.get_slot(var, "v")
        m_rows = beta1 * tf.gather(m, indices) + (1 - beta1) * grad
        v_rows = beta2 * tf.gather(v, indices) + (1 - beta2) * tf.square(grad)
        return tf.group(
            tf.scatter_update(m, indices, m_rows),
            tf.scatter_update(v, indices, v_rows),
            tf.scatter_sub(var, indices, rate * m_rows / (tf.sqrt(v_rows) + epsilon)),
        )


class NadamOptimizer(_AdamVariant):
    """Adam with Nesterov momentum (Dozat, 2016)."""

    def _step(self, grad: Any, var: Any) -> Any:
        """Update the moments, and return what to subtract from the variable."""
        rate, beta1, beta2, epsilon = self._settings(var)
        m, v = self.get_slot(var, "m"), self.get_slot(var, "v")
        m = tf.assign(m, beta1 * m + (1 - beta1) * grad)
        v = tf.assign(v, beta2 * v + (1 - beta2) * tf.square(grad))
        return rate * (beta1 * m + (1 - beta1) * grad) / (tf.sqrt(v) + epsilon)

    def _apply_dense(self, grad: Any, var: Any) -> Any:
        return tf.assign_sub(var, self._step(grad, var))

    def _resource_apply_dense(self, grad: Any, var: Any) -> Any:
        return self._apply_dense(grad, var)

    def _resource_apply_sparse(self, grad: Any, var: Any, indices: Any) -> Any:
        dense = tf.unsorted_segment_sum(grad, indices, tf.shape(var)[0])
        return tf.scatter_sub(var, indices, tf.gather(self._step(dense, var), indices))


class MovingAverageOptimizer(tf.train.Optimizer):
    """Wraps `opt`, and keeps a moving average of each variable that it updates."""

    def __init__(
        self,
        opt: tf.train.Optimizer,
        average_decay: Any = 0.9999,
        num_updates: Any = None,
        sequential_update: bool = True,
    ) -> None:
        super().__init__(use_locking=False, name="MovingAverage")
        self._optimizer = opt
        self._ema = tf.train.ExponentialMovingAverage(average_decay, num_updates=num_updates)
        self._sequential_update = sequential_update
        self._partners: dict[str, Any] | None = None

    def compute_gradients(self, *args: Any, **kwargs: Any) -> Any:
        return self._optimizer.compute_gradients(*args, **kwargs)

    def apply_gradients(
        self, grads_and_vars: Any, global_step: Any = None, name: str | None = None
    ) -> Any:
        pairs = list(grads_and_vars)
        train = self._optimizer.apply_gradients(pairs, global_step=global_step, name=name)
        variables = [variable for gradient, variable in pairs if gradient is not None]
        with tf.control_dependencies([train] if self._sequential_update else []):
            average = self._ema.apply(variables)
        self._partners = {}
        for variable in variables:
            shadow = self._ema.average(variable)
            self._partners.update({variable.op.name: shadow, shadow.op.name: variable})
        return tf.group(train, average, name="train_with_avg")

    def swapping_saver(
        self, var_list: Any = None, name: str = "swapping_saver", **kwargs: Any
    ) -> tf.train.Saver:
        """A saver that writes each average under its variable's name, and the reverse."""
        if self._partners is None:
            raise RuntimeError("Call apply_gradients or minimize before swapping_saver.")
        if not isinstance(var_list, dict):
            variables = tf.global_variables() if var_list is None else var_list
            var_list = by_checkpoint_name(variables)
        saved = {variable.op.name for variable in tf.nest.flatten(var_list)}

        def swapped(variable: Any) -> Any:
            partner = (self._partners or {}).get(variable.op.name, variable)
            if partner.op.name not in saved:
                raise ValueError(f"{partner.op.name} must be saved with {variable.op.name}.")
            return partner

        return tf.train.Saver(tf.nest.map_structure(swapped, var_list), name=name, **kwargs)
