"""Caches the bytecode of Ansible's modules, which arrive as zipped source and are slow to compile under emulation."""

import marshal
import os
import zipimport
from importlib.util import source_hash

compile_source = zipimport._compile_source


def compile_cached(path, source):
    # The zip's own name differs at each run.
    name = path.rpartition(".zip/")[2]
    cached = f"/var/tmp/bytecode-{source_hash(name.encode() + source).hex()}"
    try:
        with open(cached, "rb") as file:
            return marshal.loads(file.read())
    except FileNotFoundError:
        code = compile_source(path, source)
        draft = f"{cached}.{os.getpid()}"
        with open(draft, "wb") as file:
            marshal.dump(code, file)
        os.rename(draft, cached)
        return code


zipimport._compile_source = compile_cached
