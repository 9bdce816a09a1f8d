"""Running a frozen backbone: through timm on a GPU, as an OpenVINO graph on a CPU."""
