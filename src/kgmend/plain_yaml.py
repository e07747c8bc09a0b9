"""YAML as plain lists, mappings and text, within limits. Loading it runs no code."""

from pathlib import Path
from typing import Any

import yaml

from kgmend import limits
from kgmend.errors import KgmendError

_ADVICE = {
    "'\\t'": " Indent with spaces.",
    "mapping values are not allowed": " Check the indentation, or quote the value.",
}


class _Loader(yaml.BaseLoader):
    """Reads every scalar as text, so that `no` stays a language and `007` a code."""

    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if isinstance(event, yaml.AliasEvent) or self.depth > limits.DEEPEST_YAML:
            problem = f"aliases, and nesting deeper than {limits.DEEPEST_YAML}, are not allowed"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def construct_scalar(self, node: Any) -> Any:
        # JSON spells an emoji as two escapes, which PyYAML leaves apart.
        return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16")

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def load_yaml(text: str, path: Path) -> Any:
    if len(text) > limits.LONGEST_YAML:
        raise KgmendError(f"{path}: such a file may have {limits.LONGEST_YAML:,} characters at most.")
    if path.suffix.lower() == ".json":  # JSON has tabs only between its values, where YAML takes none.
        text = text.replace("\t", " ")
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        advice = next((advice for sign, advice in _ADVICE.items() if sign in str(error.problem)), "")
        if "\xa0" in text:
            advice += " The file has no-break spaces, as text copied from a web page does; replace them."
        raise KgmendError(f"{path}, line {line}: not valid YAML: {error.problem}.{advice}") from error
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise KgmendError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from error
