"""Serves a playground in which to ask a page questions and watch the memory's hops.

dmn serve [--checkpoint=stories] [--page=notes/] [--port=8000]
"""

import dataclasses

from dmn_jax.models.plugins import PluginFlags
from dmn_jax.runs.finding import DEFAULT_READER, find_run
from dmn_prep import cli
from dmn_prep.settings import Settings, setting


@dataclasses.dataclass(frozen=True)
class ServeFlags(Settings):
    """Serving"""

    checkpoint: str = setting(DEFAULT_READER, "A run directory, or a bundled reader's name.")
    page: tuple[str, ...] = setting((), "Files or folders that every visitor may ask. May repeat.")
    port: int = setting(8000, "0 takes any free port.", below=2**16)
    host: str = setting("127.0.0.1", "The address to listen on. There is no authentication.")
    trusted_hosts: str = setting("", "Further names that browsers may reach it by, with commas.")
    wikipedia_api: str = setting("", "Another wiki's api.php, to search and to look titles up in.")


def main(argv: list[str]) -> None:
    has_pages = any(argument.startswith("--page") for argument in argv)  # as in --page notes/*.md
    flags = cli.Flags(argv, __doc__, ServeFlags, cli.Folders, PluginFlags, arguments=has_pages)
    options = flags.read(ServeFlags)
    run, plugins = find_run(options.checkpoint), flags.read(PluginFlags).plugin
    run.read_model(plugins)

    from dmn_jax import runtime
    from dmn_jax.answering.reader import Reader
    from dmn_jax.playground.app import make_app
    from dmn_jax.playground.server import listen, serve
    from dmn_prep.collection.folders import Folders
    from dmn_prep.collection.walking import expanded

    runtime.cache_compilations()
    with listen(options.host, options.port) as listener:
        folder = Folders(expanded([*options.page, *flags.arguments])) if options.page else None
        reader = Reader.load(run.path, flags.read(cli.Folders).pretrained_dir, plugins)
        reader.fetcher.compile()
        hosts = [options.host, *options.trusted_hosts.replace(",", " ").split()]
        serve(make_app(reader, hosts, options.wikipedia_api or None, folder), listener)


if __name__ == "__main__":
    cli.run(main)
