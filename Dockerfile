# Two targets: `serving` runs ingest, processor and api, and has no torch; `trainer` adds it.

FROM python:3.11-slim AS wheel
COPY . /source
RUN pip wheel --no-deps --wheel-dir /wheel /source


FROM python:3.11-slim AS base
ENV PYTHONUNBUFFERED=1 UV_SYSTEM_PYTHON=1 UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1 \
    NUMBA_CACHE_DIR=/home/watchnext/numba WATCHNEXT_DATA=/data
# A new volume takes the owner of the folder that it covers.
RUN useradd --uid 10001 --create-home watchnext \
    && install --directory --owner watchnext --mode 700 /data /key \
    && pip install --no-cache-dir uv
WORKDIR /home/watchnext
COPY requirements /requirements
RUN uv pip install -r /requirements/client.txt -r /requirements/serving.txt


FROM base AS trainer
# Leave this empty for PyPI's build of torch, which has CUDA.
ARG TORCH_OPTIONS="--torch-backend cpu"
RUN uv pip install $TORCH_OPTIONS -r /requirements/training.txt
COPY --from=wheel /wheel /wheel
RUN uv pip install --no-deps /wheel/*.whl
USER 10001
CMD ["watchnext", "trainer"]


FROM base AS serving
COPY --from=wheel /wheel /wheel
RUN uv pip install --no-deps /wheel/*.whl
USER 10001
CMD ["watchnext", "api", "--host", "0.0.0.0"]
