#!/usr/bin/env python3
"""Prints ONNX Runtime's latency on one thread, to set beside that of `run.sh --time`. Needs onnx and onnxruntime."""

import argparse
import statistics
import time

import onnx  # type: ignore[import-not-found, unused-ignore]
import onnxruntime as runtime  # type: ignore[import-not-found, import-untyped, unused-ignore]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", metavar="MODEL.onnx")
    parser.add_argument("input", metavar="INPUT.pb")
    args = parser.parse_args()

    options = runtime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = runtime.InferenceSession(args.model, options, providers=["CPUExecutionProvider"])
    image = onnx.numpy_helper.to_array(onnx.load_tensor(args.input)).copy()
    # Bound buffers keep Python's conversions out of the timing.
    binding = session.io_binding()
    binding.bind_cpu_input(session.get_inputs()[0].name, image)
    binding.bind_output(session.get_outputs()[0].name)

    times = []
    end = time.perf_counter() + 2
    while (start := time.perf_counter()) < end:
        session.run_with_iobinding(binding)
        times.append(time.perf_counter() - start)
    print(f"ONNX Runtime {runtime.__version__}: {statistics.median(times) * 1e6:.1f} us")


if __name__ == "__main__":
    main()
