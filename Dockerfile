FROM python:3.11.14-slim-bookworm AS base

FROM base AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/neutrality \
    && /opt/neutrality/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM base
# A new volume on /data takes over the folder's owner.
RUN useradd --uid 10001 --create-home neutrality && install -d -o neutrality /data
COPY --from=build /opt/neutrality /opt/neutrality
ENV PATH=/opt/neutrality/bin:$PATH \
    NEUTRALITY_DATA_DIR=/data \
    NEUTRALITY_HOST=0.0.0.0 \
    NEUTRALITY_PORT=8350
USER 10001
WORKDIR /data
EXPOSE 8350
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s --retries=4 \
    CMD ["python", "-c", "import os, urllib.request as web; [web.build_opener(web.ProxyHandler({})).open('http://127.0.0.1:' + os.environ['NEUTRALITY_PORT'] + path) for path in ('/readyz', '/healthz')]"]
ENTRYPOINT ["neutrality"]
CMD ["run"]
