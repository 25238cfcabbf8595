"""The same formula in cheaper steps, for many rows. It differs in the last digit or two."""

from collections.abc import Mapping

from fewterms.model.expression import Apply, Expression, Number, Symbol, call, product, total

MOST_FACTORS = 6  # a whole power up to this is quicker as a product


def faster(node: Expression, values: Mapping[str, float]) -> Expression:
    """Write ``a**u * b**v * exp(c)`` as ``exp(u*log(a) + v*log(b) + c)``.

    A power costs as much as three logarithms or exponentials, and all terms share the logarithm of a column. The
    result is undefined where a base is zero, so a caller falls back on the plain formula wherever this one fails.
    """
    if isinstance(node, Symbol):
        return Number(values[node.parameter])
    if not isinstance(node, Apply):
        return node
    args = [faster(arg, values) for arg in node.args]
    match node.op, args:
        case "pow", [base, Number(power)] if power != round(power):
            return call("exp", power * call("log", base))
        case "pow", [base, Number(power)] if 0 < abs(power) <= MOST_FACTORS:
            repeated = product([base] * int(abs(power)))
            return repeated if power > 0 else 1 / repeated
        case "div", [top, Number(bottom)] if bottom != 0:
            return top * (1 / bottom)
        case "mul", _:
            logarithms = [arg.args[0] for arg in args if isinstance(arg, Apply) and arg.op == "exp"]
            others = [arg for arg in args if not (isinstance(arg, Apply) and arg.op == "exp")]
            return product([*others, call("exp", total(logarithms))] if logarithms else others)
    return Apply(node.op, tuple(args))
