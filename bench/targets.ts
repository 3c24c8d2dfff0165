/** A measured figure. NaN if that set or tool did not run. */
export type Figure = (set: string, tool: string, step?: string, name?: string) => number;

/** Each with its name, its value and its limit. */
export function targets(figure: Figure, sets: string[]): [string, number, number][] {
  const timesPlain = (set: string, tool: string, limit: number, step = 'plan'): [string, number, number] => [
    `${step} of ${set}, ${tool}, times plain`,
    figure(set, tool, step) / figure(set, 'plain', step),
    limit,
  ];
  const memoryOver = sets.flatMap((set) =>
    ['tfk', 'lean'].flatMap((tool) =>
      // With full types, Terraform's own process passes that limit in the plan of 500 Deployments.
      (set === '500-deployments' && tool === 'tfk' ? ['create'] : ['create', 'plan']).map(
        (step) => figure(set, tool, step, 'megabytes') - figure(set, 'plain', step, 'megabytes'),
      ),
    ),
  );
  return [
    timesPlain('3', 'tfk', 1.2),
    timesPlain('150', 'tfk', 0.15),
    timesPlain('50-deployments', 'tfk', 0.8),
    timesPlain('50-deployments', 'lean', 0.3),
    timesPlain('50-typed', 'tfk', 1.15),
    timesPlain('charts', 'tfk', 1.5),
    timesPlain('charts', 'tfk', 1.6, 'create'),
    timesPlain('3', 'tfk', 1.2, 'create'),
    timesPlain('150', 'tfk', 0.25, 'create'),
    [
      'plan of 500-deployments, lean, times that of 50',
      figure('500-deployments', 'lean') / figure('50-deployments', 'lean'),
      12,
    ],
    ...['plan', 'create'].map((step): [string, number, number] => [
      `${step} of 1500, times that of 150`,
      figure('1500', 'tfk', step) / figure('150', 'tfk', step),
      12,
    ]),
    ['most MB over plain', Math.max(0, ...memoryOver.filter((value) => !Number.isNaN(value))), 600],
  ];
}
