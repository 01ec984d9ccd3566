# Untested: berth's CI has no container engine.
FROM node:22-slim AS build
WORKDIR /berth
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN node scripts/build.js && npm prune --omit=dev --ignore-scripts

FROM node:22-slim
WORKDIR /berth
COPY --from=build /berth/package.json /berth/LICENSE ./
COPY --from=build /berth/node_modules node_modules
COPY --from=build /berth/dist dist
COPY --from=build /berth/docs/rules docs/rules
USER 1000:1000
EXPOSE 8080 8443
ENTRYPOINT ["node", "/berth/dist/berth.js"]
CMD ["--help"]
