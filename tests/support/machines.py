"""Machine files for tests, and a fleet of the kinds that teams run."""

from matchforge.spec.machine import Gpu, Installed, Machine


def machine(os="linux", arch="", driver=None, python="3.12", cuda="", cudnn="", tensorrt="", **facts):
    """`arch`, `cuda`, `cudnn` and `tensorrt` are lists with spaces between."""

    def installed(versions):
        return [Installed(version=version, path=f"/opt/{version}") for version in versions.split()]

    newest_driver = "580.65.06" if os == "linux" else "581.15"
    usual = {"glibc": "2.35"} if os == "linux" else {"msvc_runtime": "14.44"}
    return Machine(
        os=os,
        python=python,
        driver=driver or (newest_driver if arch else None),
        gpus=[Gpu(name=f"GPU {name}", arch=name) for name in arch.split()],
        cuda_toolkits=installed(cuda),
        cudnn=installed(cudnn),
        tensorrt=installed(tensorrt),
        **usual | facts,
    )


def saved(path, *args, **facts):
    machine(*args, **facts).write(path)
    return path


FLEET = {
    "cpu": machine(python="3.11"),
    "old-driver": machine(arch="6.0", driver="470.256.02", python="3.10"),
    "old-python": machine(arch="7.5", driver="470.256.02", python="3.9"),
    "torch-11": machine(arch="8.0", driver="535.183.01", python="3.10", torch_cuda="11.8"),
    "torch-12": machine(arch="8.9", driver="550.54.15", python="3.11", torch_cuda="12.4"),
    "torch-13": machine(arch="9.0", torch_cuda="13.0"),
    "two-gpus": machine(arch="6.1 12.0", driver="575.57.08", python="3.11"),
    "b300": machine(arch="10.3"),
    "windows-cpu": machine("windows"),
    "windows-old": machine("windows", arch="7.5", driver="472.12", python="3.9"),
    "windows-new": machine("windows", arch="12.0", driver="576.02"),
}
