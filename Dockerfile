FROM python:3.11-slim

WORKDIR /build
COPY . .
RUN pip install --no-cache-dir --constraint requirements.txt . \
    && useradd --create-home topolens \
    && install -d -o topolens /data /models

USER topolens
WORKDIR /data
ENV TOPOLENS_HOME=/data HF_HOME=/models PYTHONUNBUFFERED=1
EXPOSE 8050
ENTRYPOINT ["topolens"]
CMD ["serve", "--host", "0.0.0.0", "--no-browser"]
