import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Overview } from '../../api.js';
import { ActionButton } from '../actions/provider.js';
import { incidentPath } from '../address.js';
import { type Tone, ToneIcon } from '../parts/layout.js';
import { Age } from '../parts/time.js';
import { counted } from '../words.js';

type Reading = [tone: Tone, word: string, detail: ReactNode];

function hearing({ hub }: Overview): Reading {
  if (hub.state === 'unknown') return ['warn', 'Unknown', 'The beat store cannot be read'];
  if (hub.state === 'deaf') return ['bad', 'Deaf', 'No silence counts'];
  if (hub.ailing) return ['bad', 'Ailing', 'It hears, but verdicts wait'];
  return [
    'good',
    'Hearing',
    hub.hearingSince && (
      <>
        Without a break for <Age at={hub.hearingSince} />
      </>
    ),
  ];
}

function evictions({ hub }: Overview): Reading {
  const { paused, pause, state, mode, ailing } = hub;
  if (pause)
    return [
      'warn',
      'Paused',
      <>
        {pause.since && (
          <>
            For <Age at={pause.since} />
          </>
        )}
        {pause.reason && `: ${pause.reason}`}
      </>,
    ];
  if (paused === 'unknown') return ['warn', 'Unknown', 'The pause cannot be read'];
  if (state === 'unknown') return ['warn', 'Unknown', 'They are not paused'];
  if (state === 'deaf' || ailing) return ['warn', 'Stopped', 'Until the hub is well again'];
  if (mode === undefined) return ['warn', 'Unknown', "The hub's mode is not known"];
  if (mode !== 'enforce') return ['plain', 'Only announced', `Nothing is evicted in mode ${mode}`];
  return ['good', 'Running', 'Clusters that stay down are evicted'];
}

function incidents({ hub, incidents: open }: Overview): Reading {
  if (hub.state === 'unknown') return ['warn', 'Unknown', 'They are kept in the beat store'];
  // An outage before its first verdict, or a hub of an earlier release.
  if (open.length === 0 && (hub.braked === true || hub.brakedGroups.length > 0))
    return [
      'warn',
      'Braked',
      `Evictions wait in ${hub.braked === true ? 'the whole fleet' : hub.brakedGroups.join(', ')}`,
    ];
  if (open.length === 0) return ['good', 'None open', 'No outage waits for a person'];
  const size = open.reduce((sum, { size }) => sum + size, 0);
  const where = open.length === 1 && open[0]?.group !== undefined ? ` in ${open[0].group}` : '';
  return ['bad', `${open.length} open`, `${counted(size, 'cluster')} down${where}`];
}

function Vital({
  name,
  reading: [tone, word, detail],
  children,
}: {
  name: string;
  reading: Reading;
  children?: ReactNode;
}): ReactNode {
  return (
    <section className={`vital ${tone}`} aria-label={name}>
      <div>
        <h2>{name}</h2>
        <p className="word">
          <ToneIcon tone={tone} /> {word}
        </p>
        <p className="muted">{detail}</p>
      </div>
      {children}
    </section>
  );
}

export function Vitals({ overview }: { overview: Overview }): ReactNode {
  const [first, second] = overview.incidents;
  const paused = overview.hub.paused === true;
  return (
    <div className="vitals">
      <Vital name="Hub" reading={hearing(overview)} />
      <Vital name="Evictions" reading={evictions(overview)}>
        <ActionButton intent={{ action: paused ? 'resume' : 'pause' }}>{paused ? 'Resume' : 'Pause'}</ActionButton>
      </Vital>
      <Vital name="Incidents" reading={incidents(overview)}>
        {first && (
          <Link className="button" href={second ? '/incidents' : incidentPath(first.id)}>
            Review
          </Link>
        )}
      </Vital>
    </div>
  );
}
