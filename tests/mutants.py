"""Wrong answers made from an exercise's worked solution, by changing its syntax tree."""

import ast
import itertools
from copy import deepcopy

import numpy as np

import mipp_teach as mt


def mutants(task):
    """{what was changed: the function with that change}."""
    tree = ast.parse(task.source())
    arguments = task.trials()[0]
    changes = itertools.chain(
        _one_use_changed(tree, arguments), _two_swapped(tree, arguments), _axes(tree, arguments)
    )
    return {label: _compiled(mutant) for label, mutant in changes}


def _one_use_changed(tree, arguments):
    """Each use of a size or an argument, frozen at its first value or replaced by another."""
    names = [*arguments, *_size_names(tree)]
    for place, node in enumerate(ast.walk(tree)):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in names:
            others = [name for name in names if name != node.id]
        elif measured := _measured_axis(node):
            array, axis = measured
            axes = range(np.ndim(arguments.get(array)))
            others = [f"{array}.shape[{k}]" for k in axes if axis not in (k, k - len(axes))]
        else:
            continue
        old = ast.unparse(node)
        for new in f"frozen({old})", *others:
            label = f"{new} for {old} at {node.lineno}:{node.col_offset}"
            yield label, _replaced(tree, place, new)


def _two_swapped(tree, arguments):
    """Two arguments, or two sizes, with their names exchanged where they are defined."""
    for names in list(arguments), _size_names(tree):
        for one, other in itertools.combinations(names, 2):
            mutant, swap = deepcopy(tree), {one: other, other: one}
            for node in ast.walk(mutant):
                if isinstance(node, ast.arg):
                    node.arg = swap.get(node.arg, node.arg)
                elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    node.id = swap.get(node.id, node.id)
            yield f"{one} and {other} swapped", mutant


def _axes(tree, arguments):
    """Each axis of each array, at a fixed length: as if its terms had been written out."""
    for name, value in arguments.items():
        for axis, length in enumerate(np.shape(value)):
            mutant = deepcopy(tree)
            mutant.body[0].body[:0] = ast.parse(
                f"{name} = np.take({name}, range({length}), {axis})"
            ).body
            yield f"axis {axis} of {name} frozen", mutant


def _size_names(tree):
    """The names that are assigned from a shape or a length, as in `M, N = X.shape`."""
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign):
            parts = node.value.elts if isinstance(node.value, ast.Tuple) else [node.value]
            if all(_measured_axis(part) or _is_shape(part) for part in parts):
                names += [n.id for n in ast.walk(node.targets[0]) if isinstance(n, ast.Name)]
    return [name for name in names if name != "_"]


def _is_shape(node):
    """Whether this is `X.shape`, or a slice of it."""
    whole = node.value if isinstance(node, ast.Subscript) else node
    return isinstance(whole, ast.Attribute) and whole.attr == "shape"


def _measured_axis(node):
    """("X", 1) for `X.shape[1]`, ("X", 0) for `len(X)`, and None for anything else."""
    match node:
        case ast.Call(ast.Name("len"), [array]):
            return ast.unparse(array), 0
        case ast.Subscript(ast.Attribute(array, "shape"), ast.Constant() | ast.UnaryOp() as axis):
            return ast.unparse(array), ast.literal_eval(axis)
    return None


def _replaced(tree, place, code):
    mutant = deepcopy(tree)
    target = list(ast.walk(mutant))[place]

    class Replace(ast.NodeTransformer):
        def visit(self, node):
            return ast.parse(code, mode="eval").body if node is target else super().visit(node)

    return Replace().visit(mutant)


def _compiled(tree):
    first = {}
    names = {"np": np, "mt": mt, "frozen": lambda value: first.setdefault("value", value)}
    exec(ast.unparse(tree), names)
    return names[tree.body[0].name]
