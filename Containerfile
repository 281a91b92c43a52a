# One image for the server, the Dask scheduler and its workers. docs/hosting.md says how to use it.
ARG BASE=docker.io/library/debian:bookworm-slim
FROM ${BASE}

RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        bubblewrap ca-certificates libgomp1 libseccomp2 python3 python3-venv tini umoci \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml uv.lock README.md LICENSE /source/
COPY harness /source/harness
COPY tasks /source/tasks
COPY baselines /source/baselines
RUN python3 -m venv /bootstrap \
    && /bootstrap/bin/pip install --quiet --no-cache-dir uv \
    && UV_PROJECT_ENVIRONMENT=/opt/sharedtask /bootstrap/bin/uv sync --project /source --python /usr/bin/python3 \
        --quiet --frozen --no-cache --no-dev --no-editable --extra server --extra cluster \
    && rm -rf /bootstrap /source

RUN useradd --uid 10001 --user-group --home-dir /cache sharedtask \
    && install -d -o sharedtask -g sharedtask /campaign /data /cache
USER 10001:10001
ENV PATH=/opt/sharedtask/bin:/usr/sbin:/usr/bin:/sbin:/bin SHAREDTASK_DATA=/data SHAREDTASK_CACHE=/cache
WORKDIR /campaign
EXPOSE 8000
# The first process must collect those that a killed worker leaves.
ENTRYPOINT ["tini", "--"]
CMD ["sharedtask", "serve", "--host", "0.0.0.0"]
