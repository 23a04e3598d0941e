export PATH := $(PATH):$(HOME)/.cargo/bin

.PHONY: demo dist build-tests test lint schemas bench bench-redesigns bench-upgrades soak

# A first build is sooner done without what only later builds and debuggers use.
QUICK_BUILD := --config profile.dev.package.skillkeeper.incremental=false --config profile.dev.package.skillkeeper.debug=false

demo:
	scripts/install demo
	cargo run --locked $(QUICK_BUILD) -- demo --once

# The archive, the npm package and the wheel for this machine, in dist/.
dist:
	scripts/install dist
	cargo build --locked --release
	rm -rf dist
	mkdir dist
	scripts/pack-archive target/release/skillkeeper dist
	scripts/pack-wheel target/release/skillkeeper dist
	scripts/pack-npm dist

build-tests: node_modules tests/components/node_modules tests/playwright/oldest/node_modules
	scripts/install test
	cargo test --locked --no-run

test: build-tests
	cargo test --locked

lint: node_modules benches/repair/redesigns/node_modules
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	npx --no-install tsc
	npx --no-install tsc --project benches/repair/redesigns
	npx --no-install tsc --project src/playwright/hooks
	npx --no-install biome ci
	scripts/audit

# The JSON Schemas in docs/, after a change to the keys of a file.
schemas:
	for file in check route schedule policy channels skillkeeper profile; do \
		cargo run --quiet -- schema $$file > docs/schemas/$$file.json; \
	done

# It takes about 20 minutes, after the release build.
bench: node_modules benches/performance/peers/node_modules
	scripts/install test
	scripts/install bench
	cargo bench --locked --bench performance

# The benchmarks of repair. Options go in ARGS, as in `make bench-redesigns ARGS="--set held-out"`.
bench-redesigns: benches/repair/redesigns/node_modules
	scripts/install demo
	cargo build --locked
	node benches/repair/redesigns/run.mjs $(ARGS)

bench-upgrades:
	scripts/install test
	cargo build --locked
	node benches/repair/upgrades/run.mjs $(ARGS)

# It takes 20 minutes.
soak:
	scripts/install test
	cargo bench --locked --bench soak

node_modules: package-lock.json
	scripts/install lint
	npm ci --no-audit --no-fund
	touch $@

%/node_modules: %/package-lock.json
	scripts/install lint
	npm ci --no-audit --no-fund --prefix $(@D)
	touch $@
