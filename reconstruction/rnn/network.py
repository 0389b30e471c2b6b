"""The network of Grillini et al. (2021), in JAX, which uses a GPU if it finds one.

Three bidirectional GRU layers read the sequence, and two dense layers read the trial's contrast and pursuit mode. The
streams are joined and feed two heads: is the target hidden at this step, and which scotoma is this?
"""

import jax
import jax.numpy as jnp
import numpy as np
import optax

Parameters = dict[str, jax.Array]

GRU_LAYERS = 3
CATEGORY_UNITS = 4
HIDDEN_WEIGHT, SHAPE_WEIGHT = 0.75, 0.25


def parameter_shapes(inputs: int, units: int, classes: int) -> dict[str, tuple[int, ...]]:
    layers = {f"gru{layer}": (2 * units if layer else inputs, 6 * units) for layer in range(GRU_LAYERS)} | {
        "category0": (2, CATEGORY_UNITS),
        "category1": (CATEGORY_UNITS, CATEGORY_UNITS),
        "joint": (2 * units + CATEGORY_UNITS, 2 * units),
        "hidden": (2 * units, 2),
        "shape": (2 * units, classes),
    }
    return (
        layers
        | {f"{name}_bias": shape[1:] for name, shape in layers.items()}
        | {f"gru{layer}_recurrent": (2, units, 3 * units) for layer in range(GRU_LAYERS)}
    )


def initial_parameters(inputs: int, units: int, classes: int, random: np.random.Generator) -> dict[str, np.ndarray]:
    parameters = {
        name: random.normal(0, shape[-2] ** -0.5, shape) if len(shape) > 1 else np.zeros(shape)
        for name, shape in parameter_shapes(inputs, units, classes).items()
    }
    # The units start with memories of many lengths, from two steps to a second, which saves learning them.
    for layer in range(GRU_LAYERS):
        parameters[f"gru{layer}_bias"].reshape(2, 3, units)[:, 0] = np.linspace(0, 4, units)
    return {name: values.astype(np.float32) for name, values in parameters.items()}


@jax.jit
def logits(parameters: Parameters, sequence: jax.Array, categories: jax.Array) -> tuple[jax.Array, jax.Array]:
    """From steps x batch x inputs and batch x 2, give steps x batch x 2 (seen, hidden) and batch x classes."""
    for layer in range(GRU_LAYERS):
        sequence = _bidirectional_gru(parameters, f"gru{layer}", sequence)
    for name in ("category0", "category1"):
        categories = jnp.tanh(_dense(parameters, name, categories))
    categories = jnp.broadcast_to(categories, (len(sequence), *categories.shape))
    joint = jax.nn.relu(_dense(parameters, "joint", jnp.concatenate([sequence, categories], axis=-1)))
    return _dense(parameters, "hidden", joint), _dense(parameters, "shape", joint.mean(axis=0))


def loss(
    parameters: Parameters, sequence: jax.Array, categories: jax.Array, hidden: jax.Array, shape: jax.Array
) -> jax.Array:
    """The weighted cross-entropy of both heads. `hidden` is 0, 1, or NaN where it is not known."""
    hidden_logits, shape_logits = logits(parameters, sequence, categories)
    known = jnp.isfinite(hidden)
    hidden_loss = optax.sigmoid_binary_cross_entropy(hidden_logits[..., 1] - hidden_logits[..., 0], hidden == 1)
    shape_loss = optax.softmax_cross_entropy_with_integer_labels(shape_logits, shape)
    return HIDDEN_WEIGHT * (hidden_loss * known).sum() / jnp.maximum(known.sum(), 1) + SHAPE_WEIGHT * shape_loss.mean()


def _dense(parameters: Parameters, name: str, inputs: jax.Array) -> jax.Array:
    return inputs @ parameters[name] + parameters[f"{name}_bias"]


def _bidirectional_gru(parameters: Parameters, name: str, sequence: jax.Array) -> jax.Array:
    drives = jnp.split(_dense(parameters, name, sequence), 2, axis=-1)
    recurrent = parameters[f"{name}_recurrent"]
    return jnp.concatenate([_gru(drives[side], recurrent[side], reverse=bool(side)) for side in range(2)], axis=-1)


def _gru(drives: jax.Array, recurrent: jax.Array, reverse: bool) -> jax.Array:
    def step(state: jax.Array, drive: jax.Array) -> tuple[jax.Array, jax.Array]:
        keep_in, reset_in, new_in = jnp.split(drive, 3, axis=-1)
        keep_back, reset_back, new_back = jnp.split(state @ recurrent, 3, axis=-1)
        new = jnp.tanh(new_in + jax.nn.sigmoid(reset_in + reset_back) * new_back)
        state = new + jax.nn.sigmoid(keep_in + keep_back) * (state - new)
        return state, state

    return jax.lax.scan(step, jnp.zeros((drives.shape[1], len(recurrent))), drives, reverse=reverse)[1]
