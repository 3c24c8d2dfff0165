import * as assert from 'uvu/assert';
import { violates } from '../../src/config/version';
import { constraintsOn, requirementsIn } from '../../src/terraform/installed/constraints';
import { test } from '../support/test';

test("a provider's own constraints are found in HCL and in JSON", () => {
  const hcl = `terraform { required_providers {
    helm = { source = "hashicorp/helm", version = "1.0" }
    k8s = { version = ">= 2, < 4", source = "HashiCorp/kubernetes" }
  } }
  module "a" { source = "x/hashicorp/kubernetes" version = "9" }`;
  const json = JSON.stringify({
    terraform: { required_providers: { kubernetes: { source: 'hashicorp/kubernetes', version: '3.1.0' } } },
  });
  assert.equal(constraintsOn('hashicorp/kubernetes', [hcl, json, '']), ['>= 2', ' < 4', '3.1.0']);
  assert.equal(constraintsOn('hashicorp/kubernetes', [hcl.replace('>= 2, < 4', '~> 2,~> 2.1')]), ['~> 2.0', '~> 2.1']);
});

test('constraints mean what they mean to Terraform', () => {
  for (const met of ['2.38.0', '= 2.38', '~> 2.21', '~> 2.38.0', '~> 2', '>= 2.4', '<3', '!= 2.37.0', '3.0.0-beta'])
    assert.not.ok(violates('2.38.0', met), met);
  for (const broken of ['3.1.0', '~> 2.21.1', '~> 3.0', '> 2.38', '<= 2.4', '!= 2.38.0'])
    assert.ok(violates('2.38.0', broken), broken);
});

test('a module has a say while it is called, unless it has an override file', () => {
  const file = (module, calls = '', name = 'main.tf') => ({
    module,
    name,
    text: `required_providers ${module}\n${calls}`,
  });
  const files = [
    file('', 'module "a" {}\n# module "gone" {}\nmodule "lifted" {}'),
    file('module.a.', 'module "b" {}'),
    file('module.a.module.b.'),
    file('module.gone.', 'module "b" {}'),
    file('module.gone.module.b.'),
    file('module.lifted.', '', 'override.tf'),
  ];
  const heard = requirementsIn(files).map((text) => text.split(/[ \n]/)[1]);
  assert.equal(heard, ['', 'module.a.', 'module.a.module.b.']);
});
