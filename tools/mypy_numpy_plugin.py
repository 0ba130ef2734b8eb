"""A mypy plugin that infers each argument of a NumPy call once, as if it were assigned to a variable first.

mypy tries all of the roughly 60 overloads of a NumPy operator or subscript and infers the arguments again for each,
so checking time is exponential in nesting depth. The plugin changes no signature and suppresses no error.

It depends on mypy internals. tests/test_mypy_plugin.py compares mypy's output with and without it.
"""

from collections.abc import Callable, Iterable, Iterator

from mypy import nodes
from mypy.binder import ConditionalTypeBinder
from mypy.checker import TypeChecker
from mypy.errors import ErrorInfo
from mypy.nodes import Expression
from mypy.plugin import FunctionContext, MethodContext, Plugin
from mypy.types import Type, UnboundType

type CacheEntry = tuple[int, Type, list[ErrorInfo], dict[Expression, Type]]
type Hook = Callable[[FunctionContext | MethodContext], Type]

_COMPOUND_EXPRESSIONS = (
    nodes.CallExpr,
    nodes.ComparisonExpr,
    nodes.ConditionalExpr,
    nodes.IndexExpr,
    nodes.ListComprehension,
    nodes.OpExpr,
    nodes.UnaryExpr,
)
# A sentinel that is never returned. Unlike Any, it equals no expected type in mypy's own cache keys.
_REGISTERED = UnboundType("registered argument")


class ArgumentTypes(dict[Expression, Type]):
    """Replaces `ExpressionChecker.type_overrides`, which mypy reads before it infers any expression.

    A registered argument is inferred with no expected type. Its type and errors are stored in mypy's expression
    cache, which is cleared after each statement, and are reused until the binder (the narrowing state) changes.
    """

    def __init__(self, checker: TypeChecker) -> None:
        super().__init__(checker.expr_checker.type_overrides)
        self.checker = checker
        self.binders: dict[Expression, ConditionalTypeBinder] = {}

    def __getitem__(self, argument: Expression) -> Type:
        if (override := super().__getitem__(argument)) is not _REGISTERED:
            return override
        checker, cache_key = self.checker, (argument, _REGISTERED)
        entry = checker.expr_checker.expr_cache.get(cache_key)
        # A lambda gets a new binder, with its own version counter, for each expected type.
        if entry is None or entry[0] != checker.binder.version or self.binders[argument] is not checker.binder:
            entry = self.infer_argument(argument)
            if not checker.current_node_deferred:
                checker.expr_checker.expr_cache[cache_key] = entry
                self.binders[argument] = checker.binder
        _, argument_type, errors, type_map = entry
        checker.store_types(type_map)
        checker.msg.add_errors(errors)
        return argument_type

    def infer_argument(self, argument: Expression) -> CacheEntry:
        checker = self.checker
        del self[argument]  # Prevents infinite recursion.
        with checker.msg.filter_errors(save_filtered_errors=True) as watcher, checker.local_type_map as type_map:
            argument_type = checker.expr_checker.accept(argument)
        self[argument] = _REGISTERED
        # Read the version after inference, because `or` and conditional expressions increment it.
        return checker.binder.version, argument_type, watcher.filtered_errors(), type_map


def find_compound_expressions(expressions: Iterable[Expression | None]) -> Iterator[Expression]:
    """Yield the compound `expressions`, descending into list displays, tuples and slices."""
    for expression in expressions:
        if isinstance(expression, (nodes.ListExpr, nodes.TupleExpr)):
            yield from find_compound_expressions(expression.items)
        elif isinstance(expression, nodes.SliceExpr):
            yield from find_compound_expressions([expression.begin_index, expression.end_index, expression.stride])
        elif isinstance(expression, _COMPOUND_EXPRESSIONS):
            yield expression


def register_arguments(context: FunctionContext | MethodContext) -> Type:
    """Register the arguments after mypy has tried one overload, so that the other overloads reuse their types."""
    assert isinstance(context.api, TypeChecker)
    checker = context.api.expr_checker
    if not isinstance(checker.type_overrides, ArgumentTypes):
        checker.type_overrides = ArgumentTypes(context.api)
    for arguments in context.args:
        for argument in find_compound_expressions(arguments):
            checker.type_overrides.setdefault(argument, _REGISTERED)
    return context.default_return_type


class NumpyArgumentPlugin(Plugin):
    # Signature hooks would run earlier, but they disable mypy's ambiguity check for a `self` type that contains Any.
    def get_function_hook(self, fullname: str) -> Hook | None:
        return register_arguments if fullname.startswith("numpy.") else None

    def get_method_hook(self, fullname: str) -> Hook | None:
        return self.get_function_hook(fullname)


def plugin(version: str) -> type[Plugin]:
    return NumpyArgumentPlugin
