"""Kernels in which papermill runs the labs."""

import json
import os
from contextlib import contextmanager

import nbformat
import papermill
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager


class Kernel(KernelManager):
    """It works in an empty folder, and lasts from one notebook to the next."""

    def client(self, **options):
        self.last_client = super().client(**options)
        return self.last_client

    def run(self, notebook, **parameters):
        """Returns the cells, with their outputs."""
        path = self.work.with_name("in.ipynb")
        nbformat.write(notebook, path)
        try:
            return papermill.execute_notebook(
                path,
                path.with_name("out.ipynb"),
                parameters=parameters,
                km=self,
                progress_bar=False,
                request_save_on_cell_execute=False,
            ).cells
        finally:
            self.last_client.stop_channels()


@contextmanager
def started(python, folder):
    (spec := folder / "kernels" / "under-test" / "kernel.json").parent.mkdir(parents=True)
    argv = [os.fspath(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec.write_text(json.dumps({"argv": argv, "display_name": "under test", "language": "python"}))
    kernel = Kernel(
        kernel_name="under-test",
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[str(folder / "kernels")]),
        client_class="jupyter_client.asynchronous.AsyncKernelClient",
    )
    kernel.work = folder / "work"
    kernel.work.mkdir()
    kernel.start_kernel(cwd=kernel.work, extra_arguments=["--HistoryManager.hist_file=:memory:"])
    try:
        yield kernel
    finally:
        kernel.shutdown_kernel()
