# One image for the hub, the agent and the commands. Temporal's native core needs glibc, so it is not Alpine.
ARG NODE_IMAGE=node:24-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM ${NODE_IMAGE} AS rollcall
# Temporal's core trusts the system's authorities, not Node's own list.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
RUN ln -s /app/dist/cli/main.js /usr/local/bin/rollcall
# Keeps the hub's memory from growing. cli/embedded/tuning.ts says why.
ENV MALLOC_MMAP_THRESHOLD_=262144
# By number, so that Kubernetes can see that it is not root.
USER 1000:1000
EXPOSE 8080
ENTRYPOINT ["rollcall"]
CMD ["--help"]

# With --target embedded, it also holds the servers that `hub --embedded` would otherwise fetch.
FROM rollcall AS embedded
COPY --from=nats:2.11.17-scratch /nats-server /usr/local/bin/nats-server
COPY --from=temporalio/temporal:1.7.0 /usr/local/bin/temporal /usr/local/bin/temporal

FROM rollcall
