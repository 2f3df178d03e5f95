// Scores the symbol engine's links against the TypeScript compiler's own.
//
//   node scripts/symbol-accuracy.mts --inspect PATH --typescript DIR [--misses] CLONE...
//
// PATH is the `inspect` example of changegraph-symbols, DIR holds node_modules/typescript (5.x),
// and each CLONE is a clean checkout with a tsconfig.json. Needs Node 22.18 or later.

import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import path from "node:path";
import { parseArgs } from "node:util";
import type * as TS from "typescript";

type Group = "top-level" | "methods";
type Link = { file: string; line: number; target_file: string; target: string };
/** The declarations that are scored, by `file name`, and the uses of them. */
type Truth = { files: Set<string>; declared: Map<string, Group>; uses: Map<string, Group> };

const { values: flags, positionals: clones } = parseArgs({
  allowPositionals: true,
  options: {
    inspect: { type: "string" },
    typescript: { type: "string" },
    misses: { type: "boolean" },
  },
});
if (!flags.inspect || !flags.typescript || clones.length === 0) {
  console.error("usage: symbol-accuracy.mts --inspect PATH --typescript DIR [--misses] CLONE...");
  process.exit(2);
}
const ts: typeof TS = createRequire(path.resolve(flags.typescript, "index.js"))("typescript");

const DEFAULTS: TS.CompilerOptions = {
  target: ts.ScriptTarget.ESNext,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  jsx: ts.JsxEmit.Preserve,
};

function run(program: string, args: string[]): string {
  return execFileSync(program, args, { encoding: "utf8", maxBuffer: 1 << 30 });
}

function compile(clone: string): TS.Program {
  const { config } = ts.readConfigFile(path.join(clone, "tsconfig.json"), ts.sys.readFile);
  // A root that only lists other projects stands for all its files.
  if (config.files?.length === 0) return ts.createProgram(ts.sys.readDirectory(clone, [".ts", ".tsx"]), DEFAULTS);
  const { fileNames, options } = ts.parseJsonConfigFileContent(config, ts.sys, clone);
  return ts.createProgram(fileNames, options);
}

/** A declaration's name as the engine spells it, if it is of a kind that is scored. */
function classify(node: TS.Node): [string, Group] | undefined {
  if (ts.isFunctionDeclaration(node) || ts.isClassDeclaration(node)) {
    return ts.isSourceFile(node.parent) ? [node.name?.text ?? "default", "top-level"] : undefined;
  }
  if ((ts.isVariableDeclaration(node) || ts.isBindingElement(node)) && ts.isIdentifier(node.name)) {
    const variable = ts.isBindingElement(node) ? ts.walkUpBindingElementsAndPatterns(node) : node;
    const statement = variable.parent.parent;
    const isTopLevel = ts.isVariableStatement(statement) && ts.isSourceFile(statement.parent);
    const isImport = /^require\([^()]*\)[\w.]*$/.test(variable.initializer?.getText() ?? "");
    return isTopLevel && !isImport ? [node.name.text, "top-level"] : undefined;
  }
  if (ts.isMethodDeclaration(node) || ts.isMethodSignature(node) || ts.isAccessor(node)) {
    const owner = ts.isObjectLiteralExpression(node.parent) ? node.parent.parent : node.parent;
    const name = ts.isInterfaceDeclaration(owner) ? owner.name.text : classify(owner)?.[0];
    return name ? [`${name}.${node.name.getText()}`, "methods"] : undefined;
  }
  return undefined;
}

/** Imports, exports, closing tags and the names being declared are not uses. */
function isUse(name: TS.Node): boolean {
  const { parent } = name;
  if (ts.isShorthandPropertyAssignment(parent)) return true;
  if (ts.isBindingElement(parent)) return parent.name !== name || !parent.propertyName;
  if (ts.isExportAssignment(parent)) return false;
  const isDeclared = (parent as TS.NamedDeclaration).name === name;
  if (isDeclared && !ts.isPropertyAccessExpression(parent)) return false;
  const isSkipped = (node: TS.Node) =>
    ts.isImportDeclaration(node) || ts.isExportDeclaration(node) || ts.isJsxClosingElement(node);
  return ts.findAncestor(name, isSkipped) === undefined;
}

/** Follows aliases, and object members that only name something, as `{ tax }` does. */
function meaning(checker: TS.TypeChecker, name: TS.Node): TS.Symbol | undefined {
  const { parent } = name;
  let symbol = checker.getSymbolAtLocation(name);
  if (ts.isBindingElement(parent) && parent.initializer !== name) {
    const whole = ts.isObjectBindingPattern(parent.parent) ? parent.parent : undefined;
    symbol = whole && checker.getTypeAtLocation(whole).getProperty(name.getText());
  }
  for (const seen = new Set<TS.Symbol>(); symbol && !seen.has(symbol); ) {
    seen.add(symbol);
    const member = symbol.valueDeclaration;
    if (symbol.flags & ts.SymbolFlags.Alias) {
      symbol = checker.getAliasedSymbol(symbol);
    } else if (member && ts.isShorthandPropertyAssignment(member)) {
      symbol = checker.getShorthandAssignmentValueSymbol(member);
    } else if (member && ts.isPropertyAssignment(member) && ts.isIdentifier(member.initializer)) {
      symbol = checker.getSymbolAtLocation(member.initializer);
    }
  }
  return symbol;
}

function truthOf(clone: string): Truth {
  const program = compile(clone);
  const checker = program.getTypeChecker();
  const tracked = new Set(run("git", ["-C", clone, "ls-files", "-z"]).split("\0"));
  const file = (node: TS.Node) => path.relative(clone, node.getSourceFile().fileName);
  const sources = program.getSourceFiles().filter((source) => tracked.has(file(source)));
  const truth: Truth = { files: new Set(sources.map(file)), declared: new Map(), uses: new Map() };

  const visit = (node: TS.Node): void => {
    const declared = classify(node);
    if (declared) truth.declared.set(`${file(node)} ${declared[0]}`, declared[1]);
    if (ts.isMemberName(node) && isUse(node)) {
      const { line } = node.getSourceFile().getLineAndCharacterOfPosition(node.getStart());
      const place = `${file(node)}:${line + 1}`;
      for (const target of meaning(checker, node)?.declarations ?? []) {
        const found = truth.files.has(file(target)) ? classify(target) : undefined;
        if (found) truth.uses.set(`${place} -> ${file(target)} ${found[0]}`, found[1]);
      }
    }
    ts.forEachChild(node, visit);
  };
  sources.forEach(visit);
  return truth;
}

function engineUses(inspect: string, clone: string, truth: Truth): Map<string, Group> {
  const uses = new Map<string, Group>();
  for (const line of run(inspect, ["links", clone]).split("\n").filter(Boolean)) {
    const link: Link = JSON.parse(line);
    const target = `${link.target_file} ${link.target}`;
    const group = truth.files.has(link.file) && truth.declared.get(target);
    if (group) uses.set(`${link.file}:${link.line} -> ${target}`, group);
  }
  return uses;
}

function percent(part: number, whole: number): string {
  return whole ? `${((100 * part) / whole).toFixed(1)}%` : "n/a";
}

console.log("| Clone | Targets | Compiler's uses | Engine's | In both | Precision | Recall |");
console.log("| --- | --- | --- | --- | --- | --- | --- |");
for (const clone of clones.map((folder) => path.resolve(folder))) {
  const truth = truthOf(clone);
  const found = engineUses(flags.inspect, clone, truth);
  for (const group of ["top-level", "methods"] as const) {
    const of = (all: Map<string, Group>) => [...all.keys()].filter((use) => all.get(use) === group);
    const [expected, actual] = [of(truth.uses), of(found)];
    const both = actual.filter((use) => truth.uses.has(use)).length;
    const counts = [expected.length, actual.length, both];
    const scores = [percent(both, actual.length), percent(both, expected.length)];
    console.log(`| ${[path.basename(clone), group, ...counts, ...scores].join(" | ")} |`);
    if (flags.misses) {
      for (const use of expected) if (!found.has(use)) console.error(`missed ${group} ${use}`);
      for (const use of actual) if (!truth.uses.has(use)) console.error(`extra ${group} ${use}`);
    }
  }
}
