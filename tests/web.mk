# The dashboard's linters, and axe for the browser tests. `make` itself needs no Node.js.
NODE_MODULES := node_modules/.package-lock.json
WEB_CODE := web/*.js web/pages web/parts web/styles eslint.config.js

.PHONY: lint-web format-web

$(NODE_MODULES): package.json package-lock.json
	command -v npm >/dev/null || tools/install-packages node
	npm ci --ignore-scripts --no-audit --no-fund

test: $(NODE_MODULES)
lint: lint-web
format: format-web

lint-web: $(NODE_MODULES)
	node_modules/.bin/prettier --check $(WEB_CODE)
	node_modules/.bin/eslint --max-warnings 0 web
	node_modules/.bin/tsc

format-web: $(NODE_MODULES)
	node_modules/.bin/prettier --log-level warn --write $(WEB_CODE)
