"""ONNX Runtime's own operators, whose schemas onnx does not have."""

from collections.abc import Iterable
from types import SimpleNamespace

import onnx
from onnxruntime.capi import onnxruntime_pybind11_state as runtime

# Operators are drawn under this prefix, since some share their names with standard ones.
PREFIX = "Microsoft"


def _adapted(schema: "runtime.schemadef.OpSchema") -> SimpleNamespace:
    """With as much of onnx.defs.OpSchema as a draw reads."""
    return SimpleNamespace(
        name=schema.name,
        domain=schema.domain,
        since_version=1,
        inputs=[SimpleNamespace(type_str=item.typeStr) for item in schema.inputs],
        outputs=[SimpleNamespace(type_str=item.typeStr) for item in schema.outputs],
        type_constraints=schema.type_constraints,
        attributes={
            name: SimpleNamespace(
                type=int(attribute.type),
                default_value=onnx.AttributeProto.FromString(attribute._default_value),
            )
            for name, attribute in schema.attributes.items()
        },
    )


def vendor_opsets(drawn: Iterable[str]) -> dict[str, list[tuple[SimpleNamespace, range]]]:
    """Like draw.opsets_by_operator(), for those of the names that have the prefix."""
    names = set(drawn)
    return {
        PREFIX + schema.name: [(_adapted(schema), range(1, 2) if schema.domain else range(14, 22))]
        for schema in runtime.get_all_operator_schema()
        if PREFIX + schema.name in names
        and (schema.domain == "com.microsoft" or not onnx.defs.has(schema.name))
    }
