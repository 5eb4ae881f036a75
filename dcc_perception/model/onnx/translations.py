"""torch's operators in ONNX's. Each takes the graph, torch's result, and then torch's own arguments.

An operator that torch itself builds from others needs no entry.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from dcc_perception.model.onnx.graph import Graph

Translation = Callable[..., str | list[str]]
TRANSLATIONS: dict[str, Translation] = {}
Dims = int | list[int] | None


def translates(*names: str) -> Callable[[Translation], Translation]:
    def register(translation: Translation) -> Translation:
        TRANSLATIONS.update(dict.fromkeys(names, translation))
        return translation

    return register


def _elementwise(kind: str) -> Translation:
    return lambda g, out, *operands: g.op(kind, *(g.cast(each, out.dtype) for each in operands))


def _comparison(kind: str) -> Translation:
    return lambda g, out, a, b: g.op(kind, *(g.cast(each, torch.result_type(a, b)) for each in (a, b)))


def _reduction(kind: str) -> Translation:
    def translate(g: Graph, out: Tensor, x: Tensor, dims: Dims = None, keepdim: bool = False) -> str:
        axes = [dims] if isinstance(dims, int) else [*(dims or range(x.ndim))]
        return g.op(kind, g.cast(x, out.dtype), axes, keepdims=keepdim)

    return translate


def _position(kind: str) -> Translation:
    return lambda g, out, x, dim, keepdim=False: g.op(kind, x, axis=dim, keepdims=keepdim)


def _extreme(kind: str) -> Translation:
    value, position = _reduction(f"Reduce{kind}"), _position(f"Arg{kind}")

    def translate(g: Graph, out: tuple[Tensor, Tensor], *arguments: Any) -> Any:
        return [value(g, out[0], *arguments), position(g, out[1], *arguments)]

    return translate


_ALIKE = [
    "abs",
    "add",
    "cos",
    "div",
    "erf",
    "exp",
    "log",
    "matmul",
    "mul",
    "neg",
    "reciprocal",
    "relu",
    "sigmoid",
    "sin",
    "sqrt",
    "sub",
    "tanh",
]
TRANSLATIONS |= {name: _elementwise(name.capitalize()) for name in _ALIKE}
TRANSLATIONS |= {name: _elementwise("MatMul") for name in ("matmul", "mm", "bmm")}
TRANSLATIONS |= {"maximum": _elementwise("Max"), "clamp_min": _elementwise("Max")}
TRANSLATIONS |= {"minimum": _elementwise("Min"), "clamp_max": _elementwise("Min")}
TRANSLATIONS |= {f"bitwise_{kind.lower()}": _elementwise(kind) for kind in ("And", "Or", "Not")}
TRANSLATIONS |= {"eq": _comparison("Equal"), "gt": _comparison("Greater"), "lt": _comparison("Less")}
TRANSLATIONS |= {"ge": _comparison("GreaterOrEqual"), "le": _comparison("LessOrEqual")}
TRANSLATIONS |= {"sum": _reduction("ReduceSum"), "mean": _reduction("ReduceMean")}
TRANSLATIONS |= {"amax": _reduction("ReduceMax"), "amin": _reduction("ReduceMin")}
TRANSLATIONS |= {"logsumexp": _reduction("ReduceLogSumExp")}
TRANSLATIONS |= {"argmax": _position("ArgMax"), "argmin": _position("ArgMin")}
TRANSLATIONS |= {"max": _extreme("Max"), "min": _extreme("Min")}


@translates("alias", "clone", "contiguous", "detach", "to", "_to_copy")
def _copy(g: Graph, out: Tensor, x: Tensor, *_: Any, **__: Any) -> str:
    return g.cast(x, out.dtype)


@translates("rsub")
def _rsub(g: Graph, out: Tensor, a: Tensor, b: float) -> str:
    return g.op("Sub", g.cast(b, out.dtype), g.cast(a, out.dtype))


@translates("pow")
def _pow(g: Graph, out: Tensor, x: Tensor, exponent: Tensor | float) -> str:
    base = g.cast(x, out.dtype)
    squared = not isinstance(exponent, Tensor) and exponent == 2
    return g.op("Mul", base, base) if squared else g.op("Pow", base, g.cast(exponent, out.dtype))


@translates("exp2")
def _exp2(g: Graph, out: Tensor, x: Tensor) -> str:
    return g.op("Exp", g.op("Mul", x, g.cast(math.log(2), out.dtype)))


@translates("expm1")
def _expm1(g: Graph, out: Tensor, x: Tensor) -> str:
    return g.op("Sub", g.op("Exp", x), g.cast(1, out.dtype))


@translates("hypot")
def _hypot(g: Graph, out: Tensor, a: Tensor, b: Tensor) -> str:
    return g.op("Sqrt", g.op("Add", g.op("Mul", a, a), g.op("Mul", b, b)))


@translates("softplus")
def _softplus(g: Graph, out: Tensor, x: Tensor) -> str:
    return g.op("Softplus", x)


@translates("log_sigmoid")
def _log_sigmoid(g: Graph, out: Tensor, x: Tensor) -> str:
    return g.op("Neg", g.op("Softplus", g.op("Neg", x)))


@translates("clamp")
def _clamp(g: Graph, out: Tensor, x: Tensor, low: float | None = None, high: float | None = None) -> str:
    bounds = ("" if bound is None else g.cast(bound, out.dtype) for bound in (low, high))
    return g.op("Clip", g.cast(x, out.dtype), *bounds)


@translates("where")
def _where(g: Graph, out: Tensor, condition: Tensor, a: Tensor | float, b: Tensor | float) -> str:
    return g.op("Where", condition, g.cast(a, out.dtype), g.cast(b, out.dtype))


@translates("masked_fill")
def _masked_fill(g: Graph, out: Tensor, x: Tensor, mask: Tensor, value: float) -> str:
    return g.op("Where", mask, g.cast(value, out.dtype), x)


@translates("_softmax")
def _softmax(g: Graph, out: Tensor, x: Tensor, dim: int, _: bool) -> str:
    return g.op("Softmax", x, axis=dim)


@translates("_log_softmax")
def _log_softmax(g: Graph, out: Tensor, x: Tensor, dim: int, _: bool) -> str:
    return g.op("LogSoftmax", x, axis=dim)


@translates("linalg_vector_norm")
def _norm(
    g: Graph, out: Tensor, x: Tensor, order: float = 2, dims: Dims = None, keepdim: bool = False
) -> Any:
    return _reduction(f"ReduceL{order:g}")(g, out, x, dims, keepdim)


@translates("linear")
def _linear(g: Graph, out: Tensor, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> str:
    product = g.op("MatMul", x, g.op("Transpose", weight) if weight in g.names else weight.T)
    return product if bias is None else g.op("Add", product, bias)


@translates("layer_norm")
def _layer_norm(
    g: Graph,
    out: Tensor,
    x: Tensor,
    shape: list[int],
    weight: Tensor,
    bias: Tensor,
    eps: float = 1e-5,
    *_: Any,
) -> str:
    return g.op("LayerNormalization", x, weight, bias, axis=-len(shape), epsilon=eps)


@translates("batch_norm")
def _batch_norm(g: Graph, out: Tensor, x: Tensor, *arguments: Any) -> str:
    weight, bias, mean, variance, _, _, eps, _ = arguments
    scale = weight / (variance + eps).sqrt()
    channels = (-1, *[1] * (x.ndim - 2))
    return g.op("Add", g.op("Mul", x, scale.view(channels)), (bias - mean * scale).view(channels))


@translates("view", "_unsafe_view", "reshape", "flatten", "unflatten", "squeeze", "unsqueeze")
def _reshape(g: Graph, out: Tensor, x: Tensor, *_: Any) -> str:
    return g.op("Reshape", x, [*out.shape], allowzero=not out.numel())


@translates("expand")
def _expand(g: Graph, out: Tensor, x: Tensor, *_: Any, **__: Any) -> str:
    return g.name(x) if x.shape == out.shape else g.op("Expand", x, [*out.shape])


@translates("permute")
def _permute(g: Graph, out: Tensor, x: Tensor, dims: list[int]) -> str:
    return g.op("Transpose", x, perm=[dim % x.ndim for dim in dims])


@translates("transpose", "t")
def _transpose(g: Graph, out: Tensor, x: Tensor, first: int = 0, second: int = -1) -> str:
    order = [*range(x.ndim)]
    order[first], order[second] = order[second], order[first]
    return g.op("Transpose", x, perm=order)


@translates("slice")
def _slice(
    g: Graph, out: Tensor, x: Tensor, dim: int = 0, start: int = 0, end: int | None = None, step: int = 1
) -> str:
    span = range(x.shape[dim])[start:end:step]
    return g.name(x) if x.shape == out.shape else g.op("Slice", x, [span.start], [span.stop], [dim], [step])


@translates("select", "index_select")
def _select(g: Graph, out: Tensor, x: Tensor, dim: int, index: int | Tensor) -> str:
    return g.op("Gather", x, index, axis=dim)


@translates("index")
def _index(g: Graph, out: Tensor, x: Tensor, indices: list[Tensor | None]) -> str:
    ((axis, index),) = ((axis, index) for axis, index in enumerate(indices) if index is not None)
    return g.op("Gather", x, index, axis=axis)


@translates("roll")
def _roll(g: Graph, out: Tensor, x: Tensor, shifts: list[int], dims: list[int]) -> str:
    (dim,) = dims
    return g.op("Gather", x, torch.arange(x.shape[dim]).roll(shifts), axis=dim)


@translates("flip")
def _flip(g: Graph, out: Tensor, x: Tensor, dims: list[int]) -> str:
    (dim,) = dims
    return g.op("Gather", x, torch.arange(x.shape[dim]).flip(0), axis=dim)


@translates("unbind")
def _unbind(g: Graph, out: list[Tensor], x: Tensor, dim: int = 0) -> list[str]:
    return [g.op("Gather", x, index, axis=dim) for index in range(len(out))]


@translates("split", "split_with_sizes")
def _split(g: Graph, out: list[Tensor], x: Tensor, _: Any, dim: int = 0) -> list[str]:
    return g.ops("Split", len(out), x, [piece.shape[dim] for piece in out], axis=dim)


@translates("cat")
def _cat(g: Graph, out: Tensor, tensors: list[Tensor], dim: int = 0) -> str:
    return g.op("Concat", *(g.cast(each, out.dtype) for each in tensors), axis=dim)


@translates("stack")
def _stack(g: Graph, out: Tensor, tensors: list[Tensor], dim: int = 0) -> str:
    return g.op("Concat", *(g.op("Unsqueeze", g.cast(each, out.dtype), [dim]) for each in tensors), axis=dim)


@translates("gather")
def _gather(g: Graph, out: Tensor, x: Tensor, dim: int, index: Tensor) -> str:
    return g.op("GatherElements", x, index, axis=dim)


@translates("scatter")
def _scatter(g: Graph, out: Tensor, x: Tensor, dim: int, index: Tensor, source: Tensor) -> str:
    return g.op("ScatterElements", x, index, source, axis=dim)


@translates("scatter_add", "scatter_reduce")
def _scatter_reduce(
    g: Graph, out: Tensor, x: Tensor, dim: int, index: Tensor, source: Tensor, how: str = "sum"
) -> str:
    reduction = {"sum": "add", "amax": "max", "amin": "min"}[how]
    if index.stride(-1) == 0 and dim == x.ndim - 2 and how != "sum":
        # Whole rows go together, which is several times quicker than element by element.
        starts = torch.arange(0, x.shape[:-1].numel(), x.shape[dim]).view(*x.shape[:dim], 1)
        rows = g.op("Reshape", g.op("Add", g.op("Gather", index, 0, axis=-1), starts), [-1, 1])
        table, updates = (g.op("Reshape", each, [-1, x.shape[-1]]) for each in (x, source))
        return g.op("Reshape", g.op("ScatterND", table, rows, updates, reduction=reduction), [*out.shape])
    return g.op("ScatterElements", x, index, source, axis=dim, reduction=reduction)


@translates("topk")
def _topk(
    g: Graph, out: Any, x: Tensor, k: int, dim: int = -1, largest: bool = True, ordered: bool = True
) -> list[str]:
    return g.ops("TopK", 2, x, [k], axis=dim, largest=largest, sorted=ordered)


@translates("sort")
def _sort(g: Graph, out: Any, x: Tensor, dim: int = -1, descending: bool = False, **_: Any) -> list[str]:
    return g.ops("TopK", 2, x, [x.shape[dim]], axis=dim, largest=descending)
